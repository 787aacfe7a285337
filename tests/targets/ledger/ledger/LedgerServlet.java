package ledger;

import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.sql.SQLException;

public class LedgerServlet extends HttpServlet {
    @Override
    public void init() throws ServletException {
        try {
            Ledger.open();
        } catch (SQLException failure) {
            throw new ServletException(failure);
        }
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException, ServletException {
        try {
            response.getWriter().print(Ledger.answer(request.getQueryString()));
        } catch (SQLException failure) {
            throw new ServletException(failure);
        }
    }
}
