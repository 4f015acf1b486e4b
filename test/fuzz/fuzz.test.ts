// One file, so that `npm test` loads the commands once for all of them.
import { ADDRESSES } from "./addresses.ts";
import { fuzzer } from "./harness.ts";
import { KEPT_VOLUMES } from "./kept-volumes.ts";
import { PROPERTY_STRINGS } from "./property-strings.ts";
import { PROXY_REQUESTS } from "./proxy.ts";
import { JOURNAL_ENTRIES, SAVED_CHANGES } from "./stored.ts";

fuzzer("addresses", ADDRESSES);
fuzzer("property strings", PROPERTY_STRINGS);
fuzzer("saved changes", SAVED_CHANGES);
fuzzer("journal", { ...JOURNAL_ENTRIES, ...KEPT_VOLUMES });
fuzzer("proxy", PROXY_REQUESTS);
