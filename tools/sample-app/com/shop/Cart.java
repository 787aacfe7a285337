package com.shop;

import java.util.LinkedHashMap;
import java.util.Map;

final class Cart {
    final Map<String, Integer> quantities = new LinkedHashMap<>();

    void add(int quantity, String product) {
        quantities.merge(product, quantity, Integer::sum);
    }

    /** In cents. */
    long total() {
        long total = 0;
        for (Map.Entry<String, Integer> line : quantities.entrySet()) {
            long price = Inventory.price(line.getKey());
            total += price * line.getValue();
        }
        return total;
    }
}
