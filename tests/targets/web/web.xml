<web-app xmlns="https://jakarta.ee/xml/ns/jakartaee" version="6.0" metadata-complete="true">
  <absolute-ordering/>
  <servlet>
    <servlet-name>price</servlet-name>
    <servlet-class>web.PriceServlet</servlet-class>
    <load-on-startup>1</load-on-startup>
  </servlet>
  <servlet-mapping>
    <servlet-name>price</servlet-name>
    <url-pattern>/price</url-pattern>
  </servlet-mapping>
</web-app>
