/** A grid's certificate authority, and the folder that holds it. */
@NullMarked
package io.weft.authority;

import org.jspecify.annotations.NullMarked;
