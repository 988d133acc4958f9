/** The audit log. */
@NullMarked
package io.weft.internal.audit;

import org.jspecify.annotations.NullMarked;
