package io.weft.it;

import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.Tag;

/** Marks tests that the ordinary suite leaves out, and {@code scripts/check-release} runs. */
@Retention(RetentionPolicy.RUNTIME)
@Tag("system")
@Tag("release")
@NeedsRoot
public @interface ReleaseCheck {}
