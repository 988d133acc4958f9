/* A gSOAP server on port 8080 or, with a URL, its client, which sends it 1 MiB of text. */
#include "echo.nsmap"
#include "soapH.h"

static char text[(1 << 20) + 1];

int ns__echo(struct soap *soap, char *sent, struct ns__echoResponse *reply) {
  static char host[256];
  gethostname(host, sizeof host);
  *reply = (struct ns__echoResponse){.server = host, .caller = soap->host, .text = sent};
  return SOAP_OK;
}

int main(int argc, char **argv) {
  struct soap *soap = soap_new();
  struct ns__echoResponse reply;
  if (argc < 2) {
    if (soap_valid_socket(soap_bind(soap, NULL, 8080, 8))) {
      while (soap_valid_socket(soap_accept(soap)) && soap_serve(soap) == SOAP_OK) soap_end(soap);
    }
  } else {
    for (size_t i = 0; i < sizeof text - 1; i++) text[i] = 'a' + i % 23;
    soap->connect_timeout = 60; /* With it, gSOAP connects without blocking. */
    if (soap_call_ns__echo(soap, argv[1], NULL, text, &reply) == SOAP_OK) {
      printf("%s answered %s\n", reply.server, reply.caller);
      return strcmp(text, reply.text) != 0;
    }
  }
  soap_print_fault(soap, stderr);
  return 1;
}
