package com.shop;

import java.io.IOException;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;

/** A small shop that serves imaginary customers. It has a slow call, a contended lock and a slow leak to find. */
public final class Shop {
    static final Settings SETTINGS = new Settings();
    static final AtomicLong ORDERS = new AtomicLong();

    private static final int CLERKS = 4;
    private static final String[] COUNTRIES = {"DE", "FR", "JP", "US", "IN", "KE", "CA", "BR"};

    private Shop() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Checkout checkout = new Checkout(new Inventory());
        for (int clerk = 1; clerk <= CLERKS; clerk++) {
            Random random = new Random(clerk);
            Thread thread = new Thread(() -> serve(checkout, random), "clerk-" + clerk);
            thread.setDaemon(true);
            thread.start();
        }
        System.out.println("The shop is open.");
        if (args.length > 0 && args[0].equals("until-input-ends")) {
            while (System.in.read() >= 0) {
                // Input ends when whoever started the shop has gone.
            }
        } else {
            TimeUnit.HOURS.sleep(1);
        }
    }

    private static void serve(Checkout checkout, Random random) {
        while (true) {
            Cart cart = new Cart();
            for (int items = 1 + random.nextInt(4); items > 0; items--) {
                cart.add(1 + random.nextInt(3), Inventory.PRODUCTS.get(random.nextInt(Inventory.PRODUCTS.size())));
            }
            long id = ORDERS.incrementAndGet();
            Order order = new Order(id, "customer-" + id, COUNTRIES[random.nextInt(COUNTRIES.length)], cart);
            try {
                checkout.place(order);
            } catch (IllegalStateException outOfStock) {
                order.state = Order.State.REFUSED;
            }
            pause(20 + random.nextInt(40));
        }
    }

    /** Stands for waiting on a database or another service. */
    static void pause(long millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
