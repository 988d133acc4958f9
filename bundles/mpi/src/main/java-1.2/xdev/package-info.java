/** An inner package of MPJ Express, which programs import. It has only its exception. */
@NullMarked
package xdev;

import org.jspecify.annotations.NullMarked;
