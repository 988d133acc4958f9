/** Finds and loads components, and caches their resources. */
@NullMarked
package io.weft.runtime.registry;

import org.jspecify.annotations.NullMarked;
