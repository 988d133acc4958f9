/**
 * Nodes: the bootstrap channel, control channels and data connections. It names no component, and
 * finds them in the OSGi service registry.
 */
@NullMarked
package io.weft.runtime;

import org.jspecify.annotations.NullMarked;
