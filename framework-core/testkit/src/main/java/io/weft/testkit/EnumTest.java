package io.weft.testkit;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Marks a test that runs once for each constant of its first parameter's enum. */
@ParameterizedTest
@EnumSource
@Retention(RetentionPolicy.RUNTIME)
@interface EnumTest {}
