/** This node's identity, rules and network interfaces. */
@NullMarked
package io.weft.runtime.local;

import org.jspecify.annotations.NullMarked;
