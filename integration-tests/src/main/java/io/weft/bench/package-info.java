/**
 * The benchmarks that {@code scripts/bench} runs. {@link io.weft.bench.Bench} starts two fresh
 * processes for each sample, and {@code Rows} says what is compared with what.
 */
@NullMarked
package io.weft.bench;

import org.jspecify.annotations.NullMarked;
