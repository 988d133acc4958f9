/**
 * Connects any process to any other by name. Start at {@link io.weft.Weft}.
 *
 * <p>Weft implements the interfaces of this package, and may add methods to them.
 */
@NullMarked
package io.weft;

import org.jspecify.annotations.NullMarked;
