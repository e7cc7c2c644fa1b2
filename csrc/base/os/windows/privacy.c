/* Who may change a file. Compiled code is loaded only from where other users cannot replace it. */
#include "base/os/windows/system.h"

#include <aclapi.h>

typedef union {
    TOKEN_USER token;
    char room[sizeof(TOKEN_USER) + SECURITY_MAX_SID_SIZE];
} user;

static bool find_user(user *self) {
    HANDLE token = NULL;
    DWORD length = 0;
    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token))
        return false;
    const bool found = GetTokenInformation(token, TokenUser, self, sizeof *self, &length);
    CloseHandle(token);
    return found;
}

int hp_windows_make_folder(const wchar_t *path) {
    union {
        ACL list;
        DWORD room[(sizeof(ACL) + sizeof(ACCESS_ALLOWED_ACE) + SECURITY_MAX_SID_SIZE) / 4];
    } allowed;
    user us;
    SECURITY_DESCRIPTOR rights;
    SECURITY_ATTRIBUTES attributes = {sizeof attributes, &rights, FALSE};
    const bool is_made =
        find_user(&us) && InitializeAcl(&allowed.list, sizeof allowed, ACL_REVISION) &&
        AddAccessAllowedAceEx(&allowed.list, ACL_REVISION,
                              OBJECT_INHERIT_ACE | CONTAINER_INHERIT_ACE, FILE_ALL_ACCESS,
                              us.token.User.Sid) &&
        InitializeSecurityDescriptor(&rights, SECURITY_DESCRIPTOR_REVISION) &&
        SetSecurityDescriptorDacl(&rights, TRUE, &allowed.list, FALSE) &&
        SetSecurityDescriptorControl(&rights, SE_DACL_PROTECTED, SE_DACL_PROTECTED) &&
        CreateDirectoryW(path, &attributes);
    return is_made ? 0 : HP_LAST_PROBLEM();
}

/* The last two stand for a file's owner, who is checked too. */
static bool is_trusted(PSID account, const user *us) {
    return EqualSid(account, us->token.User.Sid) || IsWellKnownSid(account, WinLocalSystemSid) ||
           IsWellKnownSid(account, WinBuiltinAdministratorsSid) ||
           IsWellKnownSid(account, WinCreatorOwnerSid) ||
           IsWellKnownSid(account, WinCreatorOwnerRightsSid);
}

static bool lets_others_write(ACL *list, const user *us) {
    const DWORD changes = FILE_WRITE_DATA | FILE_APPEND_DATA | FILE_DELETE_CHILD | WRITE_DAC |
                          WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
    ACCESS_ALLOWED_ACE *entry = NULL;
    for (DWORD i = 0; GetAce(list, i, (void **)&entry); i++)
        if (entry->Header.AceType == ACCESS_ALLOWED_ACE_TYPE && entry->Mask & changes &&
            !is_trusted(&entry->SidStart, us))
            return true;
    return false;
}

/* A file with no list is open to all. */
bool hp_windows_is_private(HANDLE file) {
    user us;
    PSID owner = NULL;
    ACL *list = NULL;
    PSECURITY_DESCRIPTOR rights = NULL;
    if (!find_user(&us) || GetSecurityInfo(file, SE_FILE_OBJECT,
                                           OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                                           &owner, NULL, &list, NULL, &rights) != ERROR_SUCCESS)
        return false;
    const bool is_ours = owner && list && is_trusted(owner, &us) && !lets_others_write(list, &us);
    LocalFree(rights);
    return is_ours;
}
