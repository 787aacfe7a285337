package com.shop;

import java.util.HashMap;
import java.util.Map;

/** The slow call: one country is missing from the table, so each of its orders asks a remote service. */
final class Taxes {
    static final Map<String, Integer> PERCENT = new HashMap<>();

    static {
        PERCENT.put("DE", 19);
        PERCENT.put("FR", 20);
        PERCENT.put("JP", 10);
        PERCENT.put("US", 7);
        PERCENT.put("IN", 18);
        PERCENT.put("KE", 16);
        PERCENT.put("CA", 5);
    }

    private Taxes() {}

    static long on(long net, String country) {
        Integer known = PERCENT.get(country);
        int percent = known != null ? known : askTaxService(country);
        return net * percent / 100;
    }

    private static int askTaxService(String country) {
        Shop.pause(120);
        return 17;
    }
}
