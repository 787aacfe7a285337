package web;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;

public class PriceServlet extends HttpServlet {
    /** A leak, as real applications have: what outlives the application keeps its class loader. */
    @Override
    public void init() {
        System.getProperties().put(new Object(), this);
    }

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        int price = 100;
        response.getWriter().print(price);
    }
}
