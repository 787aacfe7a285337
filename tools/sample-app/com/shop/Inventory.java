package com.shop;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The contended lock: every clerk waits while one writes to the stock database. */
final class Inventory {
    static final List<String> PRODUCTS = Arrays.asList("tea", "kettle", "mug", "biscuits", "teapot");

    private static final int FULL_SHELF = 200;

    private final Map<String, Integer> stock = new HashMap<>();

    static long price(String product) {
        return 350L * product.length();
    }

    synchronized void reserve(Cart cart) {
        Shop.pause(12);
        for (Map.Entry<String, Integer> line : cart.quantities.entrySet()) {
            int left = stock.getOrDefault(line.getKey(), FULL_SHELF) - line.getValue();
            stock.put(line.getKey(), left < 0 ? FULL_SHELF : left);
            if (left < 0) {
                throw new IllegalStateException("out of " + line.getKey());
            }
        }
    }
}
