/* The style sheet of the HTML pages. */
#ifndef LOF_PG_PAGE_STYLE_H
#define LOF_PG_PAGE_STYLE_H

static const char style[] =
    "body{margin:0;background:#f3f4f6;color:#1f2733;"
    "font:15px/1.45 system-ui,-apple-system,'Segoe UI',Roboto,Arial,sans-serif}\n"
    ".page{max-width:920px;margin:24px auto;padding:32px 40px;background:#fff;"
    "border:1px solid #e1e4e9;border-radius:8px}\n"
    "h1{margin:0;font-size:26px;line-height:1.2}h2{margin:32px 0 4px;font-size:17px}\n"
    "h1,h3,p,.list th,.facts td,.key,.why{overflow-wrap:anywhere}\n"
    "p{margin:4px 0 10px}.lead{margin:16px 0 14px;font-size:18px}\n"
    ".note,small,.facts th,.list th{color:#5b6575;font-size:13px}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    ".counts{margin-top:16px}.counts td{width:25%;padding:10px 14px;border:1px solid #e1e4e9}\n"
    ".counts b{font-size:24px;font-weight:600}\n"
    ".scores{max-width:440px}svg{display:block;width:100%;height:auto}\n"
    ".finding{display:flex;flex-wrap:wrap;align-items:flex-start;column-gap:28px;"
    "padding:14px 0 8px;border-top:1px solid #e1e4e9}\n"
    "h3{width:100%;margin:0 0 4px;font-size:16px}.examples{flex:1 1 340px;min-width:0}\n"
    ".examples p{margin:4px 0}.example{font-size:14px}.finding svg{flex:0 1 340px;min-width:0}\n"
    "small b{color:#1f2733;font-weight:400}\n"
    ".list th,.list td,.facts th,.facts td{padding:7px 16px 7px 0;"
    "border-bottom:1px solid #e8ebef;vertical-align:baseline}\n"
    ".list th{font-weight:600;overflow-wrap:normal;border-color:#9aa3af}\n"
    ".list .rest th{padding-top:20px}.list td:last-child,.list th:last-child{padding-right:0}\n"
    ".facts th{width:120px;font-weight:400}.score{width:1%;white-space:nowrap}\n"
    ".key{width:max-content;max-width:21ch;font-size:14px}\n"
    "@media(max-width:640px){.page{margin:0;padding:20px 16px;border:0;border-radius:0}\n"
    "h1{font-size:22px}.counts td{padding:8px 6px}.counts b{font-size:16px}\n"
    ".counts small{font-size:12px}.facts th{width:84px}.key{max-width:none;width:auto}\n"
    ".rows tr{display:flex;flex-wrap:wrap;align-items:baseline;padding:8px 0;"
    "border-bottom:1px solid #e8ebef}\n"
    ".rows td,.rows th{width:auto;padding:0 12px 0 0;border:0}.rows .why{width:100%}\n"
    ".rows .head .why{display:none}}\n"
    "@media print{body{background:#fff}.page{margin:0;padding:0;border:0}"
    "tr,.finding,.scores{break-inside:avoid}}\n";

#endif
