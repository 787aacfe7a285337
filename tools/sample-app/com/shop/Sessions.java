package com.shop;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The slow leak: sessions are opened and never closed. */
final class Sessions {
    static final Map<String, Session> CACHE = new ConcurrentHashMap<>();

    /** Keeps the leak to some 100 MB, so that the sample never runs out of memory. */
    private static final int MOST = 50_000;

    private Sessions() {}

    static void open(Order order) {
        if (CACHE.size() < MOST) {
            CACHE.put(order.customer, new Session(order));
        }
    }

    static final class Session {
        final Order order;
        final byte[] receipt = new byte[1500];

        Session(Order order) {
            this.order = order;
        }
    }
}
