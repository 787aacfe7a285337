package com.shop;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;

final class Settings {
    final String currency = "EUR";
    final BigDecimal freeShippingFrom = new BigDecimal("49.90");
    final Duration taxServiceTimeout = Duration.ofMillis(1500);
    final Instant openedAt = Instant.now();
    final String databasePassword = "not-a-real-password";
}
