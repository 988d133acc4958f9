/** Runs Weft's bundles in an embedded Apache Felix, for programs on a plain class path. */
@NullMarked
package io.weft.launcher;

import org.jspecify.annotations.NullMarked;
