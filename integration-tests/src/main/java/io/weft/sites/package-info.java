/** Weft in the network lab, for tests and benchmarks. */
@NullMarked
package io.weft.sites;

import org.jspecify.annotations.NullMarked;
