#include "vexform/proto/tls.h"

#include <openssl/pem.h>

#include <memory>

#include "vexform/core/error.h"
#include "vexform/core/string_utils.h"

namespace vexform::wire {
namespace {

// The first object of its kind, or null.
template <class T>
std::unique_ptr<T, void (*)(T*)> first_in(std::string_view text,
                                          T* (*parse)(BIO*, T**, pem_password_cb*, void*),
                                          void (*release)(T*)) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> source(
      BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free);
  char no_password = '\0';  // Or OpenSSL would ask for one on the terminal.
  return {parse(source.get(), nullptr, nullptr, &no_password), release};
}

// Also reads the file into `text`.
auto read(const std::filesystem::path& path, std::string& text, std::string_view kind, auto parse,
          auto release) {
  text = without_byte_order_mark(read_credential(path));
  auto object = first_in(text, parse, release);
  if (!object)
    throw_error(Cause::kBadArgument, "{} holds no {} in PEM form", replace_control_characters(path.string()),
                kind);
  return object;
}

}  // namespace

Pem::Pem(const TlsFiles& files) {
  if (!files.authority.empty()) read(files.authority, authority, "certificate", PEM_read_bio_X509, X509_free);
  if (files.certificate.empty() != files.key.empty())
    throw_error(Cause::kBadArgument, "a TLS certificate and its key must be given together");
  if (files.key.empty()) return;
  const auto own = read(files.certificate, certificate, "certificate", PEM_read_bio_X509, X509_free);
  const auto secret = read(files.key, key, "unencrypted private key", PEM_read_bio_PrivateKey, EVP_PKEY_free);
  if (X509_check_private_key(own.get(), secret.get()) != 1) {
    throw_error(Cause::kBadArgument, "{} is not the key of the first certificate in {}",
                replace_control_characters(files.key.string()),
                replace_control_characters(files.certificate.string()));
  }
}

// DER states its own length, so the two parts cannot run together.
std::string names_in(std::string_view certificate) {
  const auto parsed = first_in(certificate, PEM_read_bio_X509, X509_free);
  const unsigned char* subject = nullptr;
  std::size_t size = 0;
  if (!parsed || X509_NAME_get0_der(X509_get_subject_name(parsed.get()), &subject, &size) != 1)
    throw_error(Cause::kDenied, "the client's certificate cannot be read");
  std::string names(subject, subject + size);
  if (auto* others =
          X509_get_ext(parsed.get(), X509_get_ext_by_NID(parsed.get(), NID_subject_alt_name, -1))) {
    const ASN1_OCTET_STRING* bytes = X509_EXTENSION_get_data(others);
    names.append(ASN1_STRING_get0_data(bytes), ASN1_STRING_get0_data(bytes) + ASN1_STRING_length(bytes));
  }
  return names;
}

}  // namespace vexform::wire
