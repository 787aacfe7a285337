package com.shop;

final class Checkout {
    private final Inventory inventory;

    Checkout(Inventory inventory) {
        this.inventory = inventory;
    }

    long place(Order order) {
        Sessions.open(order);
        inventory.reserve(order.cart);
        long net = order.cart.total();
        long tax = Taxes.on(net, order.country);
        order.total = net + tax;
        order.state = Order.State.PAID;
        return order.total;
    }
}
