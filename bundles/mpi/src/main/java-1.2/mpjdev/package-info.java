/** An inner package of MPJ Express, which programs import. It has only its exception. */
@NullMarked
package mpjdev;

import org.jspecify.annotations.NullMarked;
