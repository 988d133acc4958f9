/** Small pieces that the runtime, the rendezvous and components share. */
@NullMarked
package io.weft.support;

import org.jspecify.annotations.NullMarked;
