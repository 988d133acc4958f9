/**
 * The component SPI. A bundle registers a {@link io.weft.spi.Component} service; the runtime gives
 * it a {@link io.weft.spi.Setup} and gets back a {@link io.weft.spi.Link}.
 *
 * <p>Components implement {@code Component}, {@code Dialer} and {@code Link}. Weft implements the
 * other interfaces, and may add methods to them.
 */
@NullMarked
package io.weft.spi;

import org.jspecify.annotations.NullMarked;
