/**
 * A small internet on one Linux machine, with no route out. Start at {@link io.weft.lab.Lab}. It
 * serves Weft's tests, benchmarks and demo, and is no part of the API.
 */
@NullMarked
package io.weft.lab;

import org.jspecify.annotations.NullMarked;
