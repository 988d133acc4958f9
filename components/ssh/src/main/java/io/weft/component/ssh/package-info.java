/**
 * The {@code ssh} driver, which dials through the shared logins of {@code io.weft.internal.ssh}.
 */
@NullMarked
package io.weft.component.ssh;

import org.jspecify.annotations.NullMarked;
