/** Starting and joining threads, closing resources, and work at the exit of the JVM. */
@NullMarked
package io.weft.internal.lifecycle;

import org.jspecify.annotations.NullMarked;
