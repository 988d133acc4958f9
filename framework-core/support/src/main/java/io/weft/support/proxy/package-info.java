/** What the drivers for proxies share with each other and with the site file's reader. */
@NullMarked
package io.weft.support.proxy;

import org.jspecify.annotations.NullMarked;
