/* Turns the engine's reports into Python's exceptions and warnings. */
#include "binding.h"

#include <string.h>

/* Guarded by the GIL. A launch that overlaps another gets a report of its own. */
static tl_report *spare_report;

tl_report *tlpy_borrow_report(void)
{
    tl_report *report = spare_report ? spare_report : tl_report_new();

    spare_report = NULL;
    if (!report)
        PyErr_NoMemory();
    return report;
}

void tlpy_return_report(tl_report *report)
{
    if (spare_report)
        tl_report_free(report);
    else
        spare_report = report;
}

static PyObject *text_or_none(const char *text, const char *on_bad_utf8)
{
    if (!text)
        Py_RETURN_NONE;
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), on_bad_utf8);
}

static PyObject *readable(const char *text) { return text_or_none(text, "replace"); }

static PyObject *new_place(const tl_place *place)
{
    static PyObject *place_class;

    if (!place)
        Py_RETURN_NONE;
    if (!tlpy_import(&place_class, "tilelab.errors", "Place"))
        return NULL;

    PyObject *caller = new_place(place->caller);
    if (!caller)
        return NULL;
    return PyObject_CallFunction(place_class, "NiNN", text_or_none(place->file, "surrogateescape"),
                                 place->line, readable(place->text ? place->text : ""), caller);
}

static PyObject *byte_or_none(const tl_diagnostic *diagnostic, int64_t offset)
{
    return diagnostic->memory ? PyLong_FromLongLong(offset) : Py_NewRef(Py_None);
}

static PyObject *new_finding(const tl_diagnostic *diagnostic)
{
    static PyObject *finding_class;

    if (!diagnostic)
        Py_RETURN_NONE;
    if (!tlpy_import(&finding_class, "tilelab.errors", "Finding"))
        return NULL;

    PyObject *place = new_place(diagnostic->place);
    PyObject *other_place = place ? new_place(diagnostic->other_place) : NULL;
    if (!other_place) {
        Py_XDECREF(place);
        return NULL;
    }
    return PyObject_CallFunction(
        finding_class, "sNNNzKNNzNNNNzz", diagnostic->code, readable(diagnostic->message),
        readable(diagnostic->hint), place, diagnostic->core, (unsigned long long)diagnostic->count,
        readable(diagnostic->text), other_place, diagnostic->other_core,
        readable(diagnostic->memory), byte_or_none(diagnostic, diagnostic->first_byte),
        byte_or_none(diagnostic, diagnostic->end_byte), readable(diagnostic->kernel),
        diagnostic->rule, diagnostic->rule_error);
}

void tlpy_raise(const tl_report *report, bool compile_time)
{
    static PyObject *engine_error;

    if (!tlpy_import(&engine_error, "tilelab.errors", "engine_error"))
        return;

    PyObject *error =
        PyObject_CallFunction(engine_error, "NO", new_finding(tl_report_error(report)),
                              compile_time ? Py_True : Py_False);
    if (error) {
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
        Py_DECREF(error);
    }
}

static PyObject *new_findings(const tl_report *report)
{
    Py_ssize_t count = (Py_ssize_t)tl_report_finding_count(report);
    PyObject *findings = PyTuple_New(count);

    for (Py_ssize_t i = 0; findings && i < count; i++) {
        PyObject *finding = new_finding(tl_report_finding(report, (size_t)i));
        if (!finding || PyTuple_SetItem(findings, i, finding) < 0)
            Py_CLEAR(findings);
    }
    return findings;
}

void tlpy_locate_exception(const tl_report *report)
{
    static PyObject *locate;
    PyObject *type, *exception, *traceback;

    if (!tl_report_error(report))
        return;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    PyObject *findings = tlpy_import(&locate, "tilelab.runtime.findings", "locate_interruption")
                             ? new_findings(report)
                             : NULL;
    if (findings)
        Py_XDECREF(PyObject_CallFunction(locate, "ONN", exception,
                                         new_finding(tl_report_error(report)), findings));
    PyErr_Restore(type, exception, traceback); /* It replaces any failure of the above. */
}

bool tlpy_conclude_launch(const tl_report *report, tl_check check)
{
    static PyObject *conclude;

    if (!tl_report_error(report) && tl_report_finding_count(report) == 0)
        return true;
    if (!tlpy_import(&conclude, "tilelab.runtime.findings", "conclude_launch"))
        return false;

    PyObject *findings = new_findings(report);
    if (!findings)
        return false;

    PyObject *result =
        PyObject_CallFunction(conclude, "NNO", new_finding(tl_report_error(report)), findings,
                              check == TL_CHECK_ERROR ? Py_True : Py_False);
    Py_XDECREF(result);
    return result != NULL;
}

bool tlpy_tell_assumptions(const tl_report *report, uint64_t *told)
{
    static PyObject *note;

    for (size_t i = 0; i < tl_report_assumption_count(report); i++) {
        const tl_assumption *each = tl_report_assumption(report, i);
        PyObject *place = tlpy_import(&note, "tilelab.runtime.findings", "note_assumption")
                              ? new_place(each->place)
                              : NULL;
        PyObject *result =
            place ? PyObject_CallFunction(note, "ssNNN", each->name, each->choice, place,
                                          readable(each->kernel), readable(each->text))
                  : NULL;
        if (!result)
            return false;
        Py_DECREF(result);
        *told |= UINT64_C(1) << each->index;
    }
    return true;
}
