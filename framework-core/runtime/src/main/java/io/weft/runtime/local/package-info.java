/** This node's identity, rules, network interfaces and installed components. */
@NullMarked
package io.weft.runtime.local;

import org.jspecify.annotations.NullMarked;
