/** {@code weft run}: a program on the virtual network, and the hosts of its job. */
@NullMarked
package io.weft.cli.job;

import org.jspecify.annotations.NullMarked;
