import { loadSite } from "../ui/site";
import { t } from "../ui/words";

await loadSite();
document.title = t("driver.title");
