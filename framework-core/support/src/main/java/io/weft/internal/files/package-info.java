/** File ownership and permissions. */
@NullMarked
package io.weft.internal.files;

import org.jspecify.annotations.NullMarked;
