/** Rate limits, quotas and bounded queues, and the configured values that they enforce. */
@NullMarked
package io.weft.rendezvous.limit;

import org.jspecify.annotations.NullMarked;
