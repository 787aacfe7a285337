package com.shop;

final class Order {
    enum State { NEW, PAID, REFUSED }

    final long id;
    final String customer;
    final String country;
    final Cart cart;
    long total;
    State state = State.NEW;

    Order(long id, String customer, String country, Cart cart) {
        this.id = id;
        this.customer = customer;
        this.country = country;
        this.cart = cart;
    }
}
