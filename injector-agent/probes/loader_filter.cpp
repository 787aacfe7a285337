#include "probes/loader_filter.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace inject::agent {

bool is_stopped_loader(jvm::ObjectReader& objects, jobject loader) {
  if (loader == nullptr || !objects.has(loader, "clearReferencesStopThreads")) return false;
  const jvm::LocalFrame frame(objects.jni);
  try {
    return objects.number(objects.object(loader, "state"), "available") == 0;
  } catch (const jvm::UnexpectedLayout&) {
    return false;
  }
}

LoaderFilter::LoaderFilter(const json::object& request) {
  if (request.contains("loader")) text_ = lower_case(wire::text_at(request, "loader"));
}

void LoaderFilter::learn(Survey& survey) {
  ClassCatalogue& catalogue = survey.catalogue;
  for (const std::size_t index : is_given() ? survey.all() : std::vector<std::size_t>{}) {
    const jvm::LocalFrame frame(survey.jni);
    jobject loader = catalogue.jvmti.loader(catalogue.type(index));
    if (!allows(survey.jni.env(), catalogue.jvmti.get(), loader) &&
        catalogue.in_requested_loader(catalogue.describe(index)))
      loaders_.emplace_back(survey.jni.env(), loader, jvm::KeptRef::weak);
  }
}

bool LoaderFilter::allows(JNIEnv* jni, jvmtiEnv* jvmti, jobject loader) const {
  const auto is_it = [&](const jvm::KeptRef& each) {
    return loader == nullptr ? each.get() == nullptr : jni->IsSameObject(each.get(), loader) == JNI_TRUE;
  };
  if (!text_ || std::ranges::any_of(loaders_, is_it)) return true;
  if (loader == nullptr || text_ == "app" || text_ == "platform" || text_ == "bootstrap") return false;
  jclass type = jni->GetObjectClass(loader);
  jvm::JvmtiArray<char> signature(jvmti);
  jvmti->GetClassSignature(type, &signature.elements, nullptr);
  jni->DeleteLocalRef(type);
  const std::string name = lower_case(signature.text());
  return !name.starts_with("ljdk/") && !name.starts_with("lsun/") &&
         contains(std::string_view(name).substr(name.rfind('/') + 1), *text_);
}

std::vector<std::size_t> LoaderFilter::allowed(Survey& survey, std::vector<std::size_t> classes) const {
  std::erase_if(classes, [&](std::size_t index) {
    return is_given() && !survey.catalogue.in_requested_loader(survey.catalogue.describe(index));
  });
  return classes;
}

}  // namespace inject::agent
