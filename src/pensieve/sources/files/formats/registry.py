"""Which reader takes which extensions."""

_EXTENSIONS = {
    "dbase": "dbf",
    "epub": "epub",
    "iwork": "pages key numbers",
    "mail": "eml",
    "notebook": "ipynb",
    "opendocument": "odt ott odm fodt ods ots fods odp otp fodp odg otg fodg",
    "pdf": "pdf",
    "rtf": "rtf",
    "sheets": "xlsx xlsm xltx xltm xls xlt",
    "slides": "pptx pptm ppsx potx potm ppt pps",
    "subtitles": "srt vtt",
    "uof": "uot uos uop",
    "web": "html htm xhtml",
    "word": "docx docm dotx dotm doc",
}
READERS = {extension: name for name, each in _EXTENSIONS.items() for extension in each.split()}
"""The name of a module beside this one, by extension."""
