/** The base class of drivers that tunnel through a proxy. */
@NullMarked
package io.weft.support.proxy;

import org.jspecify.annotations.NullMarked;
