"""A SOAP service on loopback, whose WSDL names it as its callers do."""
from wsgiref.simple_server import make_server

from spyne import Application, ServiceBase, Unicode, rpc
from spyne.protocol.soap import Soap11
from spyne.server.wsgi import WsgiApplication


class Text(ServiceBase):
    @rpc(Unicode, _returns=Unicode)
    def upper(context, text):
        return text.upper()


application = Application([Text], "urn:text", in_protocol=Soap11(), out_protocol=Soap11())
make_server("127.0.0.1", 8000, WsgiApplication(application)).serve_forever()
