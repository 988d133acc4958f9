"""Calls the service that the WSDL at the given URL describes. It knows nothing of Weft."""
import sys

import zeep

print(zeep.Client(sys.argv[1]).service.upper(sys.stdin.read()))
