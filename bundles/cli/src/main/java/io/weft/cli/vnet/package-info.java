/** The virtual network of {@code weft run}: the agent's side of the preloaded shim. */
@NullMarked
package io.weft.cli.vnet;

import org.jspecify.annotations.NullMarked;
