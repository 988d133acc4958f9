/** The base class of fabric drivers, and the interfaces that they implement. */
@NullMarked
package io.weft.support.fabric;

import org.jspecify.annotations.NullMarked;
