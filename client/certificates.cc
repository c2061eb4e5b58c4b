#include "client/certificates.h"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <array>
#include <map>
#include <memory>

#include "common/base/error.h"
#include "common/rpc/address.h"

namespace tuner {
namespace {

// Nothing renews a certificate, and a fleet must not stop on a date that nobody remembers.
constexpr int kValidDays = 20 * 365;
// For hosts whose clocks are behind.
constexpr int kBackdatedDays = 7;

void Require(bool succeeded) {
  if (succeeded) return;
  const char* reason = ERR_reason_error_string(ERR_get_error());
  throw Error("cannot make the cluster's keys: {}", reason == nullptr ? "OpenSSL failed" : reason);
}

template <typename T, typename Free>
std::unique_ptr<T, Free> Own(T* object, Free free) {
  Require(object != nullptr);
  return {object, free};
}

auto Reader(const std::string& pem) {
  return Own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
}

auto ReadKey(const std::string& pem) {
  return Own(PEM_read_bio_PrivateKey(Reader(pem).get(), nullptr, nullptr, nullptr), EVP_PKEY_free);
}

template <typename Write>
std::string ToPem(Write write) {
  const auto memory = Own(BIO_new(BIO_s_mem()), BIO_free);
  Require(write(memory.get()) == 1);
  char* data = nullptr;
  const size_t size = BIO_get_mem_data(memory.get(), &data);
  return {data, size};
}

// Without an `issuer`, it is its own.
std::string Certify(const std::string& name, EVP_PKEY* key, X509* issuer, EVP_PKEY* issuer_key,
                    std::map<int, std::string> extensions) {
  const auto owner = Own(X509_new(), X509_free);
  X509* certificate = owner.get();
  if (issuer == nullptr) issuer = certificate;
  const auto serial = Own(BN_new(), BN_free);
  constexpr int kSerialBits = 127;
  Require(X509_set_version(certificate, X509_VERSION_3) &&
          BN_rand(serial.get(), kSerialBits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) &&
          BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) &&
          X509_time_adj_ex(X509_getm_notBefore(certificate), -kBackdatedDays, 0, nullptr) &&
          X509_time_adj_ex(X509_getm_notAfter(certificate), kValidDays, 0, nullptr) &&
          X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                     reinterpret_cast<const uint8_t*>(name.c_str()), -1, -1, 0) &&
          X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) &&
          X509_set_pubkey(certificate, key));

  extensions[NID_subject_key_identifier] = "hash";
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  for (const auto& [id, value] : extensions) {
    const auto extension =
        Own(X509V3_EXT_conf_nid(nullptr, &context, id, value.c_str()), X509_EXTENSION_free);
    Require(X509_add_ext(certificate, extension.get(), -1) == 1);
  }
  Require(X509_sign(certificate, issuer_key, EVP_sha256()) > 0);
  return ToPem([&](BIO* out) { return PEM_write_bio_X509(out, certificate); });
}

}  // namespace

std::string NewToken() {
  std::array<unsigned char, 32> bytes{};
  Require(RAND_priv_bytes(bytes.data(), bytes.size()) == 1);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

std::string NewPrivateKey() {
  const auto key = Own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  return ToPem([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

Authority NewAuthority() {
  const std::string pem = NewPrivateKey();
  const auto key = ReadKey(pem);
  return {.key = pem,
          .certificate =
              Certify(fmt::format("tuner cluster {:.8}", NewToken()), key.get(), nullptr, key.get(),
                      {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                       {NID_key_usage, "critical,keyCertSign"}})};
}

std::string IssueServerCertificate(const Authority& authority, const std::string& key,
                                   const std::vector<std::string>& hosts) {
  std::vector<std::string> names;
  for (const std::string& host : hosts) {
    CheckHost(host);
    names.push_back((IsIpAddress(host) ? "IP:" : "DNS:") + host);
  }
  const auto issuer = Own(
      PEM_read_bio_X509(Reader(authority.certificate).get(), nullptr, nullptr, nullptr), X509_free);
  const auto issuer_key = ReadKey(authority.key);
  Require(X509_check_private_key(issuer.get(), issuer_key.get()) == 1);
  // The space keeps this from passing for a host's name.
  return Certify("tuner server", ReadKey(key).get(), issuer.get(), issuer_key.get(),
                 {{NID_basic_constraints, "critical,CA:FALSE"},
                  {NID_key_usage, "critical,digitalSignature"},
                  {NID_ext_key_usage, "serverAuth"},
                  {NID_authority_key_identifier, "keyid"},
                  {NID_subject_alt_name, fmt::format("{}", fmt::join(names, ","))}});
}

}  // namespace tuner
