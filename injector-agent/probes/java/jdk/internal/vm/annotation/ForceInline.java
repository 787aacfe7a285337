package jdk.internal.vm.annotation;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;

/** Only to compile against. HotSpot knows it by name, in classes of the bootstrap loader. */
@Retention(RetentionPolicy.RUNTIME)
public @interface ForceInline {}
