#!/bin/bash
# Makes a site's authority in the current folder, and keys in every form that OpenSSL writes.
set -euo pipefail
umask 077

curve=(-newkey ec -pkeyopt ec_paramgen_curve:P-256)
holder=(-addext 'basicConstraints=critical,CA:FALSE' -addext 'keyUsage=critical,digitalSignature')

# issue NAME SIGNER SERIAL SUBJECT OPTIONS...
issue() {
  openssl req -x509 -noenc -utf8 -days 30 -keyout "$1.key" -out "$1.pem" -CA "$2.pem" -CAkey "$2.key" \
    -set_serial "$3" -subj "$4" "${@:5}"
}

# crl NAME SIGNER NUMBER CERTIFICATE...
crl() {
  printf '[ca]\ndefault_ca=own\n[own]\ndatabase=%s.db\ncrlnumber=%s.number\ndefault_md=sha256\n' "$1" "$1" > "$1.cnf"
  : > "$1.db"
  echo "$3" > "$1.number"
  local ca=(openssl ca -config "$1.cnf" -cert "$2.pem" -keyfile "$2.key") revoked
  for revoked in "${@:4}"; do "${ca[@]}" -revoke "$revoked.pem"; done
  "${ca[@]}" -gencrl -crldays 7 -out "$1.crl"
}

for root in root stranger; do
  openssl req -x509 -noenc -days 90 "${curve[@]}" -keyout $root.key -out $root.pem -subj "/O=Example/CN=$root"
done
issue issuing root 0x10 '/O=Example/CN=Issuing' "${curve[@]}"
issue rsa issuing 0x20 '/DC=org/O=Université/OU=Lyon/CN=Node7.example.org' -newkey rsa:2048 "${holder[@]}"
issue ec root 0x20 '/O=Example/OU=Oslo/CN=Doe, Jo/emailAddress=jo@example.org' "${curve[@]}" "${holder[@]}"
issue ed root 0x21 '/O=Example/CN=hub' -newkey ed25519 "${holder[@]}"
issue wild issuing 0x22 '/DC=org/O=Université/OU=Lyon/CN=*.example.org' "${curve[@]}" "${holder[@]}"
issue unmapped root 0x23 '/O=Example/OU=Guests/CN=hub' "${curve[@]}" "${holder[@]}"
issue foreign stranger 0x24 '/O=Example/CN=hub' "${curve[@]}" "${holder[@]}"

person='/O=Example/organizationIdentifier=NTRNO-1/postalCode=0150/title=Dr/SN=Doe/GN=Jo/CN=jo+UID=7'
issue person root 0x25 "$person" "${curve[@]}" "${holder[@]}"
subject=$(openssl x509 -in person.pem -noout -subject -nameopt RFC2253)
echo "node oslo {cn} ${subject#subject=}" > person.map

cat > extensions.cnf <<'END'
[req]
distinguished_name=example
[example]
O=Example
[limited]
basicConstraints=critical,CA:TRUE,pathlen:1
nameConstraints=critical,permitted;dirName:example,permitted;DNS:.example.org,excluded;DNS:bad.example.org
[qualified]
basicConstraints=critical,CA:FALSE
certificatePolicies=critical,@policy
[policy]
policyIdentifier=1.3.6.1.4.1.32473.1
CPS.1=https://example.org/cps
END
issue qualified root 0x26 '/O=Example/CN=hub' "${curve[@]}" -config extensions.cnf -extensions qualified
openssl req -x509 -noenc -days 90 "${curve[@]}" -keyout limited.key -out limited.pem \
  -subj /O=Example/CN=limited -config extensions.cnf -extensions limited
issue first limited 0x30 '/O=Example/CN=First' "${curve[@]}"
issue second first 0x31 '/O=Example/CN=Second' "${curve[@]}"
issue inside first 0x32 '/O=Example/CN=a.example.org' "${curve[@]}" "${holder[@]}"
issue short limited 0x33 '/O=Example/CN=hub' "${curve[@]}" "${holder[@]}"
issue outside first 0x34 '/O=Other/CN=hub' "${curve[@]}" "${holder[@]}"
issue host limited 0x35 '/O=Example/CN=a.example.com' "${curve[@]}" "${holder[@]}"
issue excluded limited 0x36 '/O=Example/CN=hub' "${curve[@]}" "${holder[@]}" -addext subjectAltName=DNS:bad.example.org
issue deep second 0x37 '/O=Example/CN=hub' "${curve[@]}" "${holder[@]}"
cat limited.pem first.pem second.pem > limited-ca.pem
echo 'node lyon * CN=*,O=*' > any.map

cat root.pem issuing.pem > ca.pem
cat issuing.pem rsa.pem rsa.key > bundle.pem
crl of-issuing issuing 05 rsa
crl of-root root 01 issuing
crl of-stranger stranger 09 foreign

secret=(-passout pass:sesame)
openssl x509 -in rsa.pem -outform DER -out rsa.cer
openssl rsa -in rsa.key -traditional -out pkcs1.pem
openssl rsa -in rsa.key -traditional -outform DER -out pkcs1.der
openssl rsa -in rsa.key -traditional -aes256 "${secret[@]}" -out pkcs1-aes.pem
openssl pkcs8 -topk8 -in rsa.key -nocrypt -outform DER -out pkcs8.der
openssl pkcs8 -topk8 -in rsa.key "${secret[@]}" -out pkcs8-aes.pem
openssl pkcs8 -topk8 -in rsa.key "${secret[@]}" -outform DER -out pkcs8-aes.der
openssl pkcs8 -topk8 -in rsa.key -v1 PBE-SHA1-3DES "${secret[@]}" -out pkcs8-des.pem
openssl pkcs12 -export -in rsa.pem -inkey rsa.key -certfile issuing.pem "${secret[@]}" -out rsa.p12
openssl pkcs12 -export -in ec.pem -inkey ec.key -passout pass: -out open.p12
{ openssl ecparam -name P-256; openssl ec -in ec.key; } > sec1.pem
openssl ec -in ec.key -outform DER -out sec1.der
openssl ec -in ec.key -des3 "${secret[@]}" -out sec1-des.pem
