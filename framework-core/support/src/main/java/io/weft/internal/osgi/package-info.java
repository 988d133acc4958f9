/** What the bundles of the shipped components share. */
@NullMarked
package io.weft.internal.osgi;

import org.jspecify.annotations.NullMarked;
