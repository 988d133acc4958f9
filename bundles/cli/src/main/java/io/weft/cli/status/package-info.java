/** Health, metrics, JSON and the status page of {@code --http}. */
@NullMarked
package io.weft.cli.status;

import org.jspecify.annotations.NullMarked;
