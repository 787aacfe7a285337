package debugger;

import com.sun.jdi.ReferenceType;
import com.sun.jdi.VMDisconnectedException;
import com.sun.jdi.request.BreakpointRequest;
import com.sun.jdi.request.EventRequest;
import com.sun.jdi.request.StepRequest;
import java.util.Random;

/** Rounds ADDRESS SEED: the debugger of tools/soak. It stops in Ledger, looks and steps, until its port goes away. */
public final class Rounds {
    private Rounds() {}

    public static void main(String[] args) throws Exception {
        Random random = new Random(Long.parseLong(args[1]));
        try {
            Session session = new Session(args[0]);
            for (ReferenceType type : session.vm.classesByName("ledger.Ledger")) {
                BreakpointRequest request = session.requests.createBreakpointRequest(type.methodsByName("answer").get(0).location());
                request.setSuspendPolicy(random.nextBoolean() ? EventRequest.SUSPEND_ALL : EventRequest.SUSPEND_EVENT_THREAD);
                request.addCountFilter(3);
                request.enable();
            }
            session.next();
            for (int step = 0; step < 12; step++) {
                Session.say(session.here(), session.stack());
                session.step(random.nextInt(4) == 0 ? StepRequest.STEP_INTO : StepRequest.STEP_OVER);
            }
            session.vm.dispose();
        } catch (VMDisconnectedException ended) {
            Session.say("disconnected");
        }
    }
}
