/**
 * Tests for the authors of components: {@link io.weft.testkit.AssemblyContract} and {@link
 * io.weft.testkit.LeakCheck}.
 */
@NullMarked
package io.weft.testkit;

import org.jspecify.annotations.NullMarked;
